# Deploy a study to a Prefect server, for any worker that has newstide installed:
#
#   prefect work-pool create newstide --type process
#   NEWSTIDE_STUDY=/path/to/study prefect --no-prompt deploy --all --prefect-file deployments/prefect.yaml
#   NYT_API_KEY=... prefect worker start --pool newstide --limit 1
#
# The key belongs in the worker's environment. In this file it would be stored on the server.
name: newstide

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $NEWSTIDE_STUDY }}"

definitions:
  common: &common
    parameters:
      study: "{{ $NEWSTIDE_STUDY }}"
    work_pool:
      name: newstide

deployments:
  - <<: *common
    name: monthly
    entrypoint: newstide.flows.refresh.refresh
    schedules:
      - cron: "0 6 2 * *" # on the 2nd, when the last month has ended in every time zone
        timezone: UTC

  - <<: *common
    name: daily
    entrypoint: newstide.flows.resume.resume
    schedules:
      - cron: "0 9 * * *"
        timezone: UTC

  # For feeds, sitemaps, WordPress sites and folders. A study without them can leave it out.
  - <<: *common
    name: quarter-hourly
    entrypoint: newstide.flows.poll.poll
    schedules:
      - cron: "*/15 * * * *"
        timezone: UTC

  - <<: *common
    name: on-demand
    entrypoint: newstide.flows.backfill.backfill
