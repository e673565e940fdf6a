# Runs a grid in four shards from inside the cluster. docs/kubernetes.md says what to provide first.
apiVersion: batch/v1
kind: Job
metadata:
  name: harnessgrid-run
  namespace: harnessgrid
spec:
  completionMode: Indexed
  completions: 4 # The N of --shard below.
  parallelism: 4
  # A runner that is started again resumes its shard.
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
      # Bad input, or a run that ended with errors or out of budget.
      - action: FailIndex
        onExitCodes: { containerName: runner, operator: In, values: [2, 3] }
  template:
    metadata:
      # A runner that is moved throws away the trials that it has under way.
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        karpenter.sh/do-not-disrupt: "true"
    spec:
      serviceAccountName: harnessgrid-runner
      restartPolicy: Never
      initContainers:
        # Builds this shard's images. It listens on a socket only, since other pods can reach this one's address.
        - name: docker
          image: docker:28-dind
          restartPolicy: Always
          args: [dockerd, --host=unix:///run/engine/docker.sock]
          securityContext: { privileged: true }
          startupProbe:
            exec: { command: [docker, --host=unix:///run/engine/docker.sock, version] }
            periodSeconds: 2
            failureThreshold: 60
          volumeMounts:
            - { name: engine, mountPath: /run/engine }
      containers:
        - name: runner
          image: YOUR_RUNNER_IMAGE
          workingDir: /work
          # The engine's socket and the registry's login below are root's.
          securityContext: { runAsUser: 0 }
          command: [sh, -c]
          args:
            - exec harnessgrid run grid.yaml -e kubernetes -o runs/big --shard "$(expr $JOB_COMPLETION_INDEX + 1)/4"
          env:
            - { name: HARNESSGRID_CLUSTER, value: /work/cluster.yaml }
            - { name: DOCKER_HOST, value: "unix:///run/engine/docker.sock" }
          envFrom:
            - secretRef: { name: harnessgrid-keys }
          resources:
            requests: { cpu: "1", memory: 2Gi }
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: engine, mountPath: /run/engine }
            - { name: registry, mountPath: /root/.docker/config.json, subPath: .dockerconfigjson }
      volumes:
        - { name: engine, emptyDir: {} }
        - { name: registry, secret: { secretName: harnessgrid-registry } }
        - { name: work, persistentVolumeClaim: { claimName: harnessgrid-work } }
