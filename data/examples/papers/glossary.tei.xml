<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader>
    <fileDesc>
      <titleStmt>
        <title level="a" type="main">Glossaries for Translating Knitting Patterns (a fictional paper)</title>
      </titleStmt>
    </fileDesc>
    <profileDesc>
      <abstract>
        <p>This paper is fictional: it was written as an example, and its data and results are made up. We adapt neural machine translation to knitting patterns by showing the model a glossary of stitches. Translation quality improves in both language pairs.</p>
      </abstract>
    </profileDesc>
  </teiHeader>
  <text>
    <body>
      <div><head n="1">Introduction</head><p>A pattern is a program for a person, and one mistranslated stitch ruins a sleeve. General machine translation systems treat its abbreviations as spelling mistakes.</p></div>
      <div><head n="2">Experiments</head><p>We run experiments on English-German and English-Finnish translation. We train a Transformer on WMT19 and compare it with NLLB-200. We evaluate the translations with SacreBLEU, chrF and COMET.</p></div>
      <div><head n="3">Results</head><p>The glossary adds 3.1 BLEU and 2.4 chrF on average, and COMET rises from 78.0 to 81.5.</p></div>
      <div><head n="4">Human Evaluation</head><p>We conduct a human evaluation with two professional translators. The translators were asked to rate the adequacy and fluency of 100 randomly sampled translations by direct assessment, on a scale from 0 to 100.</p></div>
    </body>
    <back>
      <div type="references"><listBibl><biblStruct><analytic><title>Purls before swine</title></analytic></biblStruct></listBibl></div>
    </back>
  </text>
</TEI>
