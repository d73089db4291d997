# An empty stack, for a spec that makes every choice itself.
{}
