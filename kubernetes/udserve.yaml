apiVersion: apps/v1
kind: Deployment
metadata:
  name: udserve
spec:
  selector:
    matchLabels: { app: udserve }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: udserve }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8000" }
    spec:
      enableServiceLinks: false # they would set UDSERVE_PORT to tcp://...
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 615
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: udserve }
      containers:
        - name: udserve
          image: udserve:0.4.0 # the `cpu` target of docker/Dockerfile, in your registry
          ports: [{ name: http, containerPort: 8000 }]
          env:
            - { name: UDSERVE_DRAIN, value: "10" }
            - { name: UDSERVE_MEMORY_BUDGET, value: 1GB }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { cpu: "2", memory: 3Gi }
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: udserve
spec:
  selector: { app: udserve }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: udserve
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: udserve }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: udserve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: udserve }
