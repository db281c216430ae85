# A job that starts with the variables of rocectl-env(8), as roced keeps them for the host's network.
apiVersion: batch/v1
kind: Job
metadata:
  name: roce-example
spec:
  template:
    spec:
      hostNetwork: true
      restartPolicy: Never
      containers:
        - name: job
          image: debian:12-slim
          command: [sh, -c, 'set -a && . /etc/roce.env && exec "$@"', sh]
          args: [env] # your program
          volumeMounts:
            - {name: roce-env, mountPath: /etc/roce.env, readOnly: true}
      volumes:
        # The file alone: its folder holds the daemon's socket. The pod waits until the file exists.
        - {name: roce-env, hostPath: {path: /run/roced/env, type: File}}
