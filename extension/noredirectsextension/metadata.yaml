type: no_redirects
display_name: No Redirects Extension
description: Keeps an HTTP exporter from taking a login page for its backend.
github_project: klogtrace/klogtrace

status:
  class: extension
  disable_codecov_badge: true
  stability:
    alpha: [extension]

tests:
  config:
