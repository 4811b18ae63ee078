<set>
  <tiles>
    <tile name="grass" symmetry="X" weight="4"/>
    <tile name="road" symmetry="I" weight="2"/>
    <tile name="bend" symmetry="L" weight="0.5"/>
    <tile name="fork" symmetry="T" weight="0.1"/>
    <tile name="house" symmetry="T" weight="0.1"/>
  </tiles>
  <neighbors>
    <neighbor left="grass" right="grass"/>
    <neighbor left="grass" right="road"/>
    <neighbor left="grass" right="bend"/>
    <neighbor left="grass" right="fork 1"/>
    <neighbor left="grass" right="house"/>
    <neighbor left="grass" right="house 3"/>
    <neighbor left="road" right="road"/>
    <neighbor left="road" right="bend"/>
    <neighbor left="road" right="fork 1"/>
    <neighbor left="road" right="house"/>
    <neighbor left="road" right="house 3"/>
    <neighbor left="road 1" right="road 1"/>
    <neighbor left="road 1" right="bend 1"/>
    <neighbor left="road 1" right="fork"/>
    <neighbor left="road 1" right="fork 3"/>
    <neighbor left="road 1" right="house 1"/>
    <neighbor left="bend" right="bend 1"/>
    <neighbor left="bend" right="bend 2"/>
    <neighbor left="bend" right="fork"/>
    <neighbor left="bend" right="fork 2"/>
    <neighbor left="bend" right="fork 3"/>
    <neighbor left="bend" right="house 1"/>
    <neighbor left="bend 1" right="bend"/>
    <neighbor left="bend 1" right="bend 3"/>
    <neighbor left="bend 1" right="fork 1"/>
    <neighbor left="bend 1" right="house"/>
    <neighbor left="bend 1" right="house 2"/>
    <neighbor left="bend 1" right="house 3"/>
    <neighbor left="fork" right="fork"/>
    <neighbor left="fork" right="fork 2"/>
    <neighbor left="fork" right="fork 3"/>
    <neighbor left="fork" right="house 1"/>
    <neighbor left="fork 1" right="fork 3"/>
    <neighbor left="fork 1" right="house 1"/>
    <neighbor left="fork 3" right="fork 1"/>
    <neighbor left="fork 3" right="house"/>
    <neighbor left="fork 3" right="house 3"/>
  </neighbors>
</set>
