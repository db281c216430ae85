apiVersion: v2
name: roced
description: Keeps RDMA NICs at their declared state
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [rdma, roce, infiniband, pfc]
