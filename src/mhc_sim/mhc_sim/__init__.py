import gymnasium

# Here, because `gymnasium.make("mhc_sim:MHC/GoTo-v0")` imports this module to find them.
for _name in ("GoTo", "LiftBox", "Task"):
    gymnasium.register(
        f"MHC/{_name}-v0",
        entry_point="mhc_sim.envs.interface:TaskEnv",
        vector_entry_point="mhc_sim.envs.interface:TaskVectorEnv",
        kwargs={"task": _name},
    )
