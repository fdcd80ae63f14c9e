"""The offline stages: tasks, generate, grade, split, fine-tune, calibrate."""
