"""The mathematics of the labs. An experiment holds a lab's parameters and computes its result."""
