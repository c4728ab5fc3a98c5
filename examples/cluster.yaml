# Dask settings for a private cluster. Every connection is encrypted, and both of its ends must
# hold the key in cluster.pem, in the folder where the command is given.
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: cluster.pem
      scheduler: {cert: cluster.pem}
      worker: {cert: cluster.pem}
      client: {cert: cluster.pem}
  # Dask's status pages have no password, so serve none.
  scheduler: {http: {routes: []}}
  worker: {http: {routes: []}}
