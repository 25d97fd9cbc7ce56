"""The mathematics of each kind of model, for fixed parameters and clean float32 arrays.

An estimator checks its input, builds a `Machine` from its current parameters, and asks that.
Training and analysis talk to machines too, so neither needs to know which kind it has.
"""
