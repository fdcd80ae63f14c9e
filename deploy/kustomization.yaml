# Create the secret `jedi` as docs/deploy.md shows, then: kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
  - kubernetes/scaling.yaml
# The map's name holds a hash of the file, so a changed ladder rolls the pods.
configMapGenerator:
  - name: jedi
    files: [jedi.toml]
images:
  - name: jedi-ladder
    newName: registry.example.com/jedi-ladder # where you pushed the image
    newTag: 0.1.0
