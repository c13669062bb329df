"""What each action type does, one module each."""
