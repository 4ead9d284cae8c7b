"""One model of the noise, and how it is inferred.

A tuned number here was chosen on the part of the `noise` benchmark that is not held back.
"""
