"""The Learner and the EvalMaster, as plain classes."""
