"""Recurrent PPO. Workers learn on their own experience and average their gradients."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, distributed, nn

from mhc_training.agents.prior.sides import LEG
from mhc_training.agents.symmetry import tie
from mhc_training.agents.tensors import join, quick
from mhc_training.config import Ppo
from mhc_training.learning.rollout import Experience
from mhc_training.learning.soap import Soap

_REWARD_SCALE = 0.1  # keeps values near 1
_RATES = (1e-5, 2e-3)
_LEAST_LOG_STD = -2.8


def averaged(values: Tensor) -> Tensor:
    """The mean over all workers."""
    if distributed.is_initialized():
        try:
            distributed.all_reduce(values)
        except RuntimeError as error:
            raise ConnectionError("lost a worker") from error
        values /= distributed.get_world_size()
    return values


def advantages(
    reward: Tensor, value: Tensor, valid: Tensor, fell: Tensor, discount: float, smoothing: float
) -> Tensor:
    """Generalised advantage estimates. `value` is one step longer than the rest.

    Nothing is carried back across a fall, or a step that is not `valid`.
    """
    td_error = reward + discount * value[1:] * ~fell - value[:-1]
    result, later = torch.empty_like(reward), torch.zeros_like(reward[0])
    for step in reversed(range(len(reward))):
        later = discount * smoothing * later * ~fell[step]
        result[step] = later = (td_error[step] + later) * valid[step]
    return result


def episodes(valid: Tensor, fell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The robot, the first step and the last step of each episode in a rollout."""
    goes_on, edge = (valid & ~fell)[:-1] & valid[1:], torch.zeros_like(valid[:1])
    robot, first = (valid & ~torch.cat([edge, goes_on])).T.nonzero().T
    return robot, first, (valid & ~torch.cat([goes_on, edge])).T.nonzero()[:, 1]


def _standardised(advantage: Tensor, setting: Tensor) -> Tensor:
    """Each setting on its own scale, or the drama of recoveries would drown out calm precision."""
    result, floor = torch.zeros_like(advantage), 0.3 * advantage.std() + 1e-6
    for label in setting[setting >= 0].unique():
        values = advantage[setting == label]
        spread = values.std(correction=0).clamp(min=floor)
        result[setting == label] = (values - values.mean()) / spread
    return result.clamp(-8, 8)


class Learner(nn.Module):
    def __init__(
        self, actor: nn.Module, critic: nn.Module, settings: Ppo, device: torch.device
    ) -> None:
        super().__init__()
        self.actor: Any = actor
        self.critic, self._settings = critic, settings
        self.to(device)
        groups = [{"params": network.parameters()} for network in (self.actor, self.critic)]
        self.optimizer = Soap(groups, settings.learning_rate, settings.optimizer == "soap")
        # All gradients are views of one tensor, which workers exchange in one message.
        sizes = [parameter.numel() for parameter in self.parameters()]
        self._gradients = torch.zeros(sum(sizes), device=device)
        for parameter, part in zip(self.parameters(), self._gradients.split(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        actor_size = sum(parameter.numel() for parameter in actor.parameters())
        self._network_sizes = [actor_size, sum(sizes) - actor_size]

    def _value(self, inputs: Tensor) -> Tensor:
        return self.critic(inputs.flatten(0, 1)).mean(dim=(1, 2)).view(inputs.shape[:2])

    def update(self, experience: Experience, boldness: float) -> dict[str, float]:
        """Returns its figures. `boldness` scales the divergence that the update aims for."""
        settings = self._settings
        actor, critic = self.optimizer.param_groups
        critic["lr"] = settings.learning_rate
        actor["lr"] = actor["lr"] if settings.target_kl else settings.learning_rate
        critic_input = join(quick(experience.features), quick(experience.privileged))
        with torch.inference_mode():  # in pieces that fit the cache
            value = torch.cat([self._value(part) for part in critic_input.split(1)])
        with torch.no_grad():
            estimate = partial(
                advantages,
                experience.reward * _REWARD_SCALE,
                value,
                fell=experience.fell,
                discount=settings.discount,
                smoothing=settings.gae_lambda,
            )
            advantage, setting = estimate(experience.valid), torch.zeros_like(experience.setting)
            outcome = value[:-1] + advantage
            if settings.advantages != "plain":
                # An action gets neither credit nor blame for what follows a disturbance.
                advantage = estimate(experience.valid & ~experience.disturbed)
                setting = experience.setting
            if settings.advantages == "undisturbed":
                outcome = value[:-1] + advantage
            advantage = _standardised(advantage, setting.where(experience.valid, -1))
            old_log_prob = (-0.5 * experience.noise.square() - self.actor.log_std).sum(dim=(2, 3))
        columns = (critic_input, experience.action, old_log_prob, advantage, outcome)
        features, bonus = experience.features.shape[-1], boldness * settings.entropy
        for _ in range(settings.epochs):
            batches = self._minibatches(experience, columns)
            figures = [self._step(features, bonus, *batch) for batch in batches]
        kl, value_loss, estimate_loss, jitter = averaged(torch.stack(figures).mean(0)).tolist()
        if settings.target_kl:
            change = min(max(boldness * settings.target_kl / max(kl, 1e-6), 0.2), 2) ** 0.2
            actor["lr"] = min(max(actor["lr"] * change, _RATES[0]), _RATES[1])
        return {
            "reward": experience.reward[experience.valid].mean().item(),
            "kl": kl,
            "learning_rate": actor["lr"],
            "value_loss": value_loss,
            "estimate_loss": estimate_loss,
            "action_jitter": jitter,
            "exploration": self.actor.log_std.exp().mean().item(),
        }

    def _minibatches(
        self, experience: Experience, columns: tuple[Tensor, ...]
    ) -> Iterator[tuple[Tensor, ...]]:
        """Episodes side by side, padded to the longest. Every worker makes equally many batches."""
        robot, first, last = episodes(experience.valid, experience.fell)
        size = self._settings.batch
        count = max(round(averaged(torch.tensor(len(robot) / size)).item()), 1)
        order = torch.randperm(len(robot))[torch.arange(count * size) % len(robot)]
        for chosen in order.view(count, size):
            robots, start, end = robot[chosen], first[chosen], last[chosen]
            steps = start + torch.arange(int((end - start).max()) + 1, device=start.device)[:, None]
            carried_over = (start == 0)[:, None, None]
            state = (part[robots] * carried_over for part in (experience.hidden, experience.cell))
            yield *state, steps <= end, *(column[steps.minimum(end), robots] for column in columns)

    def _step(self, features: int, bonus: float, *batch: Tensor) -> Tensor:
        hidden, cell, valid, inputs, action, old_log_prob, advantage, outcome = batch
        settings, log_std = self._settings, self.actor.log_std
        weight = valid / valid.sum().clamp(min=1)
        seen, privileged = inputs[..., :features], inputs[..., features:]
        mean, estimate, _, _ = self.actor(seen.flatten(0, 1), hidden, cell, len(inputs))
        mean, truth = mean.view_as(action), privileged[..., : estimate.shape[-1]].float()
        log_prob = (-0.5 * ((action - mean) / log_std.exp()).square() - log_std).sum(dim=(2, 3))
        log_ratio = (log_prob - old_log_prob).clamp(-5, 2)
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = (torch.minimum(ratio * advantage, clipped * advantage) * weight).sum()
        value_loss = ((self._value(inputs) - outcome).square() * weight).sum()
        miss = nn.functional.smooth_l1_loss(
            estimate.view_as(truth), truth, reduction="none", beta=0.1
        )
        estimate_loss = (miss.sum(dim=3).mean(dim=2) * weight).sum()
        jitter = (mean[..., LEG].diff(2, dim=0).square().mean(dim=(2, 3)) * weight[2:]).sum()
        excess = ((mean.abs() - 3).relu().square().sum(dim=(2, 3)) * weight).sum()
        loss = value_loss + estimate_loss + settings.smoothness * jitter + 0.1 * excess
        self._gradients.zero_()
        (loss - gain - bonus * log_std.sum()).backward()
        self._apply_gradients()
        kl = ((ratio - 1 - log_ratio) * weight).sum()
        return torch.stack([kl, value_loss, estimate_loss, jitter]).detach()

    def _apply_gradients(self) -> None:
        if not averaged(self._gradients).sum().isfinite():
            return
        for part in self._gradients.split(self._network_sizes):
            part *= (self._settings.max_gradient / part.norm()).clamp(max=1)
        self.optimizer.step()
        for network in (self.actor, self.critic):
            tie(network)
        self.actor.log_std.data.clamp_(_LEAST_LOG_STD, -0.7)
