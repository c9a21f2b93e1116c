# These cases have no checks, so the skill's own instructions are the measure.
evals:
  - name: cracked-base
    prompt: 'Answer ticket T-201: "My lamp arrived with a cracked base."'
  - name: wrong-colour
    prompt: 'Answer ticket T-204: "The shade is blue and I ordered green."'
  - name: late-parcel
    prompt: 'Answer ticket T-207: "Where is my parcel? It has been nine days."'
  - name: new-address
    prompt: 'Answer ticket T-210: "Can I change my delivery address?"'
  - name: double-charge
    prompt: 'Answer ticket T-213: "I was charged twice."'
  - name: smart-bulb
    prompt: 'Answer ticket T-216: "Does the floor lamp take a smart bulb?"'
  - name: buzzing-dimmer
    prompt: 'Answer ticket T-219: "The dimmer buzzes at half brightness."'
  - name: gift-return
    prompt: 'Answer ticket T-222: "I would like to return a gift."'
  - name: refused-code
    prompt: 'Answer ticket T-225: "My discount code was refused."'
  - name: missing-shade
    prompt: 'Answer ticket T-228: "One of the two shades is missing."'
  - name: shipping-abroad
    prompt: 'Answer ticket T-231: "Do you ship to Iceland?"'
  - name: short-cord
    prompt: 'Answer ticket T-234: "The cord is shorter than the page says."'
  - name: invoice-copy
    prompt: 'Answer ticket T-237: "Please send me a copy of my invoice."'
