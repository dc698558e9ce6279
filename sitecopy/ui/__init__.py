"""The local web interface. It starts the commands, and reads what they leave."""
