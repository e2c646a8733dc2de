apiVersion: v1
kind: Service
metadata: {{- include "svcat.metadata" . | nindent 2 }}
spec:
  selector: {{- include "svcat.selector" . | nindent 4 }}
  publishNotReadyAddresses: true  # metrics matter most while it is not ready
  ports:
    - {name: http, port: 8080, targetPort: http}
