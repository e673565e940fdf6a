description: The preset of dsh in which the agent can change its own plugins
extends: standard
