# No choices at all, for a spec that makes every one itself.
{}
