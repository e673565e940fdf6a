# A namespace for trials, and all that a runner needs in it. Bind the role to yourself to run from your own machine.
apiVersion: v1
kind: Namespace
metadata:
  name: harnessgrid
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: harnessgrid-runner
  namespace: harnessgrid
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: harnessgrid-runner
  namespace: harnessgrid
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, delete]
  # A WebSocket opens with GET, and newer API servers check "create" as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Each pod belongs to a Job that runs nothing, and expires unless the runner renews it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: harnessgrid-runner
  namespace: harnessgrid
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: harnessgrid-runner }
subjects:
  - { kind: ServiceAccount, name: harnessgrid-runner, namespace: harnessgrid }
