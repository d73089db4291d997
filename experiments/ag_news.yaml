# AG News, with prompts for each topic. They were chosen on the 1,600 rows that tasks/ag_news leaves out of the score.
name: ag_news
use: [stacks/local, tasks/ag_news]

seeds:
  anchors: 4
  anchor_text: ""
  anchor_centre: 0
  screen_echoes: false
  prompts:
    - user: Write the first sentence of a news story about {about}.
      start: '"'
      labels: [world]
      vars: {about: [a war, an election abroad, peace talks, a terrorist attack, a foreign leader, a disaster abroad]}
    - user: Write the first sentence of a news story about {about}.
      start: '"'
      labels: [sports]
      vars: {about: [a football match, a baseball game, the Olympics, a tennis match, a basketball game, a coach]}
    - user: Write the first sentence of a news story about {about}.
      start: '"'
      labels: [business]
      vars: {about: [a company's profits, oil prices, the stock market, a merger, the economy, job cuts]}
    - user: Write the first sentence of a news story about {about}.
      start: '"'
      labels: [science]
      vars: {about: [new software, the internet, a space mission, computer chips, a scientific discovery, mobile phones]}
