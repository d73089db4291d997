# This follows stacks/local in any spec that has task.unlabelled. The writer judges some of the rows. Further generated
# texts add nothing beside real ones, so the chains take no steps.
judge: {plugin: likelihood, budget: 100}
chain: {steps: 0}
