# premise memory policy diary.yaml --scope diary
episodes: { agents: [travel], statuses: [succeeded, failed] } # `episodes: {}` takes every run
