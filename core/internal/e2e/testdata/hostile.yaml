# Every text here would do something in a page, a spreadsheet or a paper, if it did not stay text.
use: [stacks/offline]
name: <script>hacked=1</script>
task:
  name: =1+1 \input{task}
  description: Messages.
  labels: ['<img src=x onerror="hacked=2">', '=HYPERLINK("x")']
  eval: {file: hostile.csv}
seeds:
  texts:
    '<img src=x onerror="hacked=2">': ['</title></svg><script>hacked=3</script> billing', '\input{/etc/passwd} billing $x^2$ 100% & more', '[link](javascript:hacked=4) | billing']
    '=HYPERLINK("x")': ['=SUM(A1:A9) parcel', '@cmd parcel ]]> "quoted", too', "\e[2J-2+3 parcel\nand a second line"]
proposer: {plugin: pool, file: hostile.txt}
chain: {count: 2, steps: 6, accept: all, label: predicted}
search: {c: 0.1}
features: [{embedder: {plugin: lexical, dimensions: 64}}]
repeats: 13
sweep:
  cases:
    '=cmd|"/c" <b>first</b>': {}
    '\write18{x} <script>hacked=5</script>': {search.c: 0.2}
thresholds: [accuracy >= 0]
