format: jb-book
root: book/welcome
defaults:
  titlesonly: false # so that the API reference's first page lists every name
  maxdepth: 3
parts:
  - caption: I. Learning
    chapters:
      - file: book/learning/01-cues
      - file: book/learning/02-rules
      - file: book/learning/03-one-learner
      - file: book/learning/04-weighting
      - file: book/learning/05-overweighting
      - file: book/learning/06-real-speech
  - caption: II. Deciding
    chapters:
      - file: book/deciding/07-ideal-observer
      - file: book/deciding/08-learner-and-observer
      - file: book/deciding/09-fitting
      - file: book/deciding/10-be-the-listener
      - file: book/deciding/11-ideal-listeners
      - file: book/deciding/12-cue-weights
      - file: book/deciding/13-adapting
  - caption: III. Overlap
    chapters:
      - file: book/overlap/14-measuring
      - file: book/overlap/15-mixed-model
      - file: book/overlap/16-mmo
      - file: book/overlap/17-raleigh
      - file: book/overlap/18-dialects
      - file: book/overlap/19-change
      - file: book/overlap/20-your-data
  - caption: Back matter
    chapters:
      - file: book/back/sampler
      - file: book/back/refresher
      - file: book/back/instructors
      - file: book/back/from-r
      - file: book/back/notation
      - file: book/back/api
        sections:
          - file: book/api/categories
          - file: book/api/sound
          - file: book/api/learning
          - file: book/api/listeners
          - file: book/api/empirical-overlap
          - file: book/api/modelled-overlap
          - file: book/api/tables
          - file: book/api/datasets
          - file: book/api/charts
      - file: book/back/references
      - file: book/back/terms
