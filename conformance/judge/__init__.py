"""From what a release reported to a verdict. Nothing here runs Paddle or remembers a verdict."""
