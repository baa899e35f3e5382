"""Small neural networks on NumPy: their inputs, their gradients, and their use as policies.

Playing a saved network needs only features.py, network.py and policy.py, which import no Numba.
"""
