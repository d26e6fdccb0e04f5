"""Choose an estimator's scaling and settings on training rows.

A `Search` proposes settings. The `Evaluator` owns the inner folds, and runs a proposal on one of
them. The `Racer` decides which proposals go on to the next fold, and keeps the predictions of those
that finish. The `Tuner` takes a model's `Recipe` through those three, scaling by scaling.
"""
