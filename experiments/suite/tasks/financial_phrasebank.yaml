name: suite/financial_phrasebank

task:
  name: financial_phrasebank
  description: Classify the sentiment of each financial news sentence from an investor's point of view.
  labels: [negative, neutral, positive]
  metric: macro_f1
  eval: {dataset: suite/financial_phrasebank, split: test}
  unlabelled: {dataset: suite/financial_phrasebank, split: pool}

judge: {plugin: answers, dataset: suite/financial_phrasebank, split: pool, budget: 100}
