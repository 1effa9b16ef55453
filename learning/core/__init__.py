"""The learner's reasoning: pure functions of the policy, the evidence and the history."""
