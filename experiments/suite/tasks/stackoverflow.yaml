name: suite/stackoverflow

task:
  name: stackoverflow
  description: Classify each programming question by the technology it is about.
  labels:
    - WordPress
    - Oracle
    - SVN
    - Apache
    - Excel
    - MATLAB
    - Visual Studio
    - Cocoa
    - OS X
    - Bash
    - Spring
    - Hibernate
    - Scala
    - SharePoint
    - Ajax
    - Qt
    - Drupal
    - LINQ
    - Haskell
    - Magento
  metric: macro_f1
  eval: {dataset: suite/stackoverflow, split: test}
  unlabelled: {dataset: suite/stackoverflow, split: pool}

judge: {plugin: answers, dataset: suite/stackoverflow, split: pool, budget: 100}
