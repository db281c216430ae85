ports: {a: {expect.rate: 100Gbit}}
