# The quickstart, with nothing to download. A language model wrote and labelled these seeds, and also the evaluation
# sentences. Spelling alone says little about sentiment, so expect a score not far above chance.
name: quickstart-offline
use: [quickstart, stacks/offline]

seeds:
  texts:
    negative:
      - A terrible film with a boring plot.
      - The acting is bad and the script is worse.
      - Dull, slow and far too long.
      - I hated every minute of this mess.
      - It is not funny, and nobody seems to care.
      - A cheap, lazy and disappointing sequel.
      - The characters are flat and the dialogue is awful.
      - Nothing in this pointless story makes sense.
    positive:
      - A wonderful film with a gripping plot.
      - The acting is great and the script is better.
      - Warm, funny and full of life.
      - I loved every minute of this gem.
      - One of the best films of the year.
      - A fresh, clever and moving story.
      - The cast is superb and the music is beautiful.
      - A remarkable portrait that I will see again.
