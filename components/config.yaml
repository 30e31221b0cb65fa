apiVersion: dapr.io/v1alpha1
kind: Configuration
metadata:
  name: harness-compare
spec:
  # The default, mDNS, announces the sidecar to the local network.
  nameResolution:
    component: sqlite
    version: v1
    configuration:
      connectionString: names.db
  metrics:
    enabled: false
  features:
    # Nothing changes during a run, and each watcher takes one of the user's few inotify instances.
    - name: HotReload
      enabled: false
