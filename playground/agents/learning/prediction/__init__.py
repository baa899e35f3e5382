"""Prediction: estimating the state values of a fixed policy from its episodes."""
