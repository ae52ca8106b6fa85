CREATE ROLE reader LOGIN PASSWORD 'choose-one';
GRANT SELECT ON orders TO reader;
