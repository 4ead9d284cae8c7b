"""One model of the noise, in model.py, and how it is inferred, from infer.py on."""
