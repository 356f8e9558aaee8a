"""Installs from mock mirrors on loopback. No test here reaches another host."""
