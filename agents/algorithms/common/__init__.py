"""What the algorithms share.

`learner` has their base class, and `checkpoints` saves its state. PPO, DQN and DAgger use
`environment`, `optimizers` and `team`, and the first two `collectors`. The planner and distillation
use `rounds`. Examples come from `demonstrations` for distillation and `move_ratings` for DAgger.
`buffers` has the replay buffers.
"""
