"""Stable-Baselines3 learns to steer Digit to a goal on the lean model, and is tried on the full.

pip install stable-baselines3
python examples/learn_go_to.py --minutes 10
"""

import time

import gymnasium
import numpy as np
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

GO_TO = "mhc_sim:MHC/GoTo-v0"


class ForSb3(VecEnv):
    """Stable-Baselines3 has its own interface for vector environments, which resets at once."""

    def __init__(self, envs):
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        return self.envs.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        seen, rewards, terminated, truncated, _ = self.envs.step(self.actions)
        infos = [
            {"terminal_observation": last, "TimeLimit.truncated": cut}
            for last, cut in zip(seen, truncated, strict=True)
        ]
        if (done := terminated | truncated).any():
            seen = self.envs.reset(options={"reset_mask": done})[0]
        return seen, rewards, done, infos

    def close(self):
        self.envs.close()

    def get_attr(self, name, indices=None):
        return [getattr(self.envs, name)] * self.num_envs

    set_attr = env_method = env_is_wrapped = None  # PPO calls none of them


def successes(agent, model, episodes):
    """Of each robot's first episode."""
    envs = gymnasium.make_vec(GO_TO, episodes, model=model)
    seen, _ = envs.reset(seed=1)
    running, count = np.ones(episodes, bool), 0
    while running.any():
        seen, _, terminated, truncated, info = envs.step(agent.predict(seen, deterministic=True)[0])
        count += (running & info["is_success"]).sum()
        running &= ~(terminated | truncated)
    return count


def main(minutes: float = 10, robots: int = 128, episodes: int = 100):
    torch.set_num_threads(1)  # the network is tiny, and the robots need the cores
    envs = ForSb3(gymnasium.make_vec(GO_TO, robots))
    agent = PPO(
        "MlpPolicy",
        envs,
        1e-3,
        n_steps=32,
        batch_size=4 * robots,
        gamma=0.97,
        gae_lambda=0.9,
        seed=0,
    )
    end = time.monotonic() + 60 * minutes
    agent.learn(10**9, callback=lambda *_: time.monotonic() < end)
    print(f"{agent.num_timesteps:,} steps of learning")
    for model in ("lean", "full"):
        print(f"{model} model: {successes(agent, model, episodes)} of {episodes} goals reached")


if __name__ == "__main__":
    tyro.cli(main)
