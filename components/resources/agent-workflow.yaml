# Keeps the workflows' histories and, because of its name, the agents' own state.
apiVersion: dapr.io/v1alpha1
kind: Component
metadata:
  name: agent-workflow
spec:
  type: state.sqlite
  version: v1
  metadata:
    # In the sidecar's working folder.
    - name: connectionString
      value: state.db
    - name: actorStateStore
      value: "true"
