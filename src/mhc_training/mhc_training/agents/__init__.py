"""Everything that ends up inside a policy file: our agent, and the published one."""
