"""What the algorithms share.

`learner` has their base class, and `checkpoints` saves its state. PPO and DQN use `environment`,
`baselines` and `team`. The planner and distillation use `rounds`, and get their examples from
`self_play` and `demonstrations`. `buffers` has the replay buffers.
"""
