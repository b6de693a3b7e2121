"""What trainers get: feeds, exports, the reward model and webhooks."""
