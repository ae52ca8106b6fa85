name: nightly
schedule: { cron: '0 3 * * MON-FRI', timeZone: Europe/Paris }
agent: travel
input: { destination: Lyon }
