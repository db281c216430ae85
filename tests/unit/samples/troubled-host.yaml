daemon: {metrics-file: /run/roced.prom}
