# A second fence for trials whose network is public throughout, and the only one under `allow: [pod-network]`: nothing
# reaches them, and they reach no private address but a name server.
# It takes a network plugin that enforces policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: harnessgrid-trials
  namespace: harnessgrid
spec:
  podSelector:
    matchLabels: { harnessgrid: trial }
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
