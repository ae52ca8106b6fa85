limits:
  - { name: http.post, concurrency: 8, rate: 600/m } # all tenants together
  - { tenant: '*', concurrency: 50 } # each tenant, counted apart
  - { tenant: acme, concurrency: 200 } # in place of the line above, for this tenant
  - { tenant: '*', name: assistant, rate: 2/s, burst: 10 }
