"""Recurrent PPO. Workers learn on their own experience and average their gradients."""

from functools import partial

import torch
from torch import Tensor, distributed, nn

from mhc_training.agent.agent import ESTIMATES, FEATURES
from mhc_training.agent.network import Actor, MirrorMlp
from mhc_training.agent.sides import join
from mhc_training.config import Ppo
from mhc_training.rewards import PRIVILEGED
from mhc_training.rollout import Experience

_REWARD_SCALE = 0.1  # keeps values near 1
_CRITIC_RATE = 6e-4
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

    Nothing is carried back across a step that is not `valid`.
    """
    surprise = reward + discount * value[1:] * ~fell - value[:-1]
    result, later = torch.empty_like(reward), torch.zeros_like(reward[0])
    for step in reversed(range(len(reward))):
        result[step] = later = (surprise[step] + discount * smoothing * later) * valid[step]
    return result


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
        self, actor: Actor, critic_widths: tuple[int, ...], settings: Ppo, device: torch.device
    ) -> None:
        super().__init__()
        self.actor, self._settings = actor, settings
        self.critic = MirrorMlp(FEATURES + PRIVILEGED, *critic_widths, 1, output_gain=0.3)
        self.to(device)
        groups = [{"params": network.parameters()} for network in (self.actor, self.critic)]
        self.optimizer = torch.optim.Adam(groups, lr=_CRITIC_RATE, betas=(0.9, 0.99), fused=True)

    def _value(self, inputs: Tensor) -> Tensor:
        return self.critic(inputs.flatten(0, 1)).mean(dim=(1, 2)).view(inputs.shape[:2])

    def update(self, experience: Experience) -> dict[str, float]:
        settings = self._settings
        with torch.no_grad():
            critic_input = join(experience.features, experience.privileged)
            value = self._value(critic_input)
            estimate = partial(
                advantages,
                experience.reward * _REWARD_SCALE,
                value,
                fell=experience.fell,
                discount=settings.discount,
                smoothing=settings.gae_lambda,
            )
            outcome = value[:-1] + estimate(experience.valid)
            # An action gets neither credit nor blame for what follows an ambush.
            advantage = estimate(experience.valid & ~experience.ambushed)
            advantage = _standardised(advantage, experience.setting.where(experience.valid, -1))
            old_log_prob = (-0.5 * experience.noise.square() - self.actor.log_std).sum(dim=(2, 3))
        columns = (critic_input[:-1], experience.action, old_log_prob, advantage, outcome)
        for _ in range(settings.epochs):
            figures = []
            order = torch.randperm(advantage.shape[1], device=advantage.device)
            for robots in order.chunk(settings.minibatches):
                batch = (column[:, robots] for column in (*columns, experience.valid))
                state = experience.hidden[robots], experience.cell[robots]
                figures.append(self._step(state, *batch))
        kl, value_loss, estimate_loss, jitter = averaged(torch.stack(figures).mean(0)).tolist()
        actor = self.optimizer.param_groups[0]
        change = min(max(settings.target_kl / max(kl, 1e-6), 0.2), 2) ** 0.2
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

    def _step(self, state: tuple[Tensor, Tensor], *batch: Tensor) -> Tensor:
        inputs, action, old_log_prob, advantage, outcome, valid = batch
        settings, log_std = self._settings, self.actor.log_std
        weight = valid / valid.sum().clamp(min=1)
        mean, estimate, _, _ = self.actor(inputs[..., :FEATURES].flatten(0, 1), *state, len(inputs))
        mean, truth = mean.view_as(action), inputs[..., FEATURES : FEATURES + ESTIMATES]
        log_prob = (-0.5 * ((action - mean) / log_std.exp()).square() - log_std).sum(dim=(2, 3))
        log_ratio = (log_prob - old_log_prob).clamp(-5, 2)
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = (torch.minimum(ratio * advantage, clipped * advantage) * weight).sum()
        value_loss = ((self._value(inputs) - outcome).square() * weight).sum()
        miss = nn.functional.smooth_l1_loss(
            estimate.view_as(truth), truth, reduction="none", beta=0.1
        )
        estimate_loss = (miss.mean(dim=(2, 3)) * weight).sum()
        jitter = (mean[..., :10].diff(2, dim=0).square().mean(dim=(2, 3)) * weight[2:]).sum()
        excess = ((mean.abs() - 3).relu().square().sum(dim=(2, 3)) * weight).sum()
        loss = value_loss + 5 * estimate_loss + settings.smoothness * jitter + 0.1 * excess
        self.optimizer.zero_grad()
        (loss - gain - settings.entropy * 2 * log_std.sum()).backward()
        self._apply_gradients()
        kl = ((ratio - 1 - log_ratio) * weight).sum()
        return torch.stack([kl, value_loss, estimate_loss, jitter]).detach()

    def _apply_gradients(self) -> None:
        gradients = [p.grad for p in self.parameters() if p.grad is not None]
        flat = averaged(torch.cat([gradient.flatten() for gradient in gradients]))
        if not flat.isfinite().all():
            return
        for gradient, mean in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(mean.view_as(gradient))
        for network in (self.actor, self.critic):
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        self.optimizer.step()
        self.actor.log_std.data.clamp_(_LEAST_LOG_STD, -0.7)
