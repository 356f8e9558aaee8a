"""Tests that drive the HTML report in Chromium."""
